### The labels of the settings, and why a value is refused.

