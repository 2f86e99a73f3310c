"""Files to articles, articles to sentences, sentences to words and tags."""
