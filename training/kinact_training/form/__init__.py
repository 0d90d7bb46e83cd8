"""Learning each action's main angle and usual form."""
