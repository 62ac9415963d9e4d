"""What every window shares: its loop, keys, mouse and gamepad, the panel and the notices."""
