### Sessions and the messages that are sent to them.

session-missing = There is no session "{ $name }"; list the sessions, or send a message to start it.
