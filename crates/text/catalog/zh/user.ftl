### Users and their accounts.

