"""What the leader does beside scheduling: sending alerts, and deleting what is past its time."""
