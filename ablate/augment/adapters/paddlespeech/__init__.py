"""PaddleSpeech's configs, translated to configs of our transforms."""
