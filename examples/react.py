"""React to a gesture. Start `kinact demo`, or a server and `kinact capture`, and run this."""

import kinact

for event in kinact.Client().events():
    if event["phase"] == "decided" and event["label"] == "elbow_flexion_right":
        print(f"Player {event['person']} fires!", flush=True)
