"""Settings, errors and logs, which every service uses."""
