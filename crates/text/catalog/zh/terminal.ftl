### The command line and its chat.

