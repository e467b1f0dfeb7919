"""Runs as web pages. The report and the league site share these templates and drawings."""
