### The database.

