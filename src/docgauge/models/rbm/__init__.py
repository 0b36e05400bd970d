"""The models made of restricted Boltzmann machines: the Replicated Softmax and the deep belief networks."""
