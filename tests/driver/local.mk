## Tests against a fake CUDA driver.
