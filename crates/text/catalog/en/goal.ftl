### Goals, and the review of their work.

