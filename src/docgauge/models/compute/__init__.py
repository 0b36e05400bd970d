"""Where and how models compute: TensorFlow's start-up, devices, threads and fused ops."""
