### The database.

store-unavailable = The database cannot be used ({ $cause }); check that its disk has room and that it can be reached.
    .member = The database cannot be used ({ $cause }); try again, and ask your operator if this goes on.
store-newer = The data was written by a newer depute (format { $found }; this one reads up to { $known }); upgrade depute.
    .member = The data was written by a newer depute; ask your operator to upgrade this one.
store-bad-url = The database URL is not valid ({ $cause }); write it as postgres://user:password@host/name.
store-bad-certificate = Cannot read sslrootcert { $file } ({ $cause }); it must be a PEM file.
store-in-use = Another depute is using the data; stop it first.
store-not-empty = { $database } holds data already; name an empty database.
