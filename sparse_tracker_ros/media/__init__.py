"""Images, videos and bags: reading, writing and drawing."""
