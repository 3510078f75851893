"""What is particular to the Cell Tracking Challenge: its datasets and its leaderboard."""
