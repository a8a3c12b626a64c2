"""From a user's options and files to the model, the items and the responses of a study."""
