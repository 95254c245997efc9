### Choosing a model, and its provider's failures.

