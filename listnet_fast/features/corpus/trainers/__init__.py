"""How each kind of model is learnt. A module named after a kind has `train(job)`."""
