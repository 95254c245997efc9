### Setting depute up. The operator reads these.

