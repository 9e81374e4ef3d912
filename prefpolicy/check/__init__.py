"""The checks behind `prefpolicy check`. Nothing here knows of git."""
