"""What readers produce, what miners consume, and the private store between them."""
