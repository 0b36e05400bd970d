"""From documents to a Dataset: cleaning, tokens, the vocabulary, splits and the audit."""
