"""What chooses an experiment's runs. A strategy yields rounds of requests, and is sent their records."""
