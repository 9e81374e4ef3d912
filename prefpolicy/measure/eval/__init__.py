"""An experiment on a rule: its cases, how replies are judged, and the paired test."""
