"""Rules from what people say: chat, reasons, review comments and feedback."""
