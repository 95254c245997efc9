### Errors of the HTTP server, and what the chat endpoint says.

