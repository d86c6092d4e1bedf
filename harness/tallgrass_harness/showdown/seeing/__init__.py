"""From one side's log and request to what that player knows."""
