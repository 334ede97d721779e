"""The public service: direct predictions and durable jobs over the pipeline."""
