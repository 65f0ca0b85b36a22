"""From sound to events with times: detectors, their training, and the folder that a run leaves."""
