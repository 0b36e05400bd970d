"""DocNADE and iDocNADE: one network, read in one or two directions."""
