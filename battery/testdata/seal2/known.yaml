- check: cancelled
  mode: native
  browser: 150-152
  detail: "orders: want 0, got 1"
  reason: These milestones pass no signal to the tool.
