"""HTTP: the guard, the API and the dashboard."""
