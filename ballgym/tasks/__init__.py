"""What is shown and asked: the `Task` interface, the registry, and a folder for each task."""
