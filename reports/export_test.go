package reports

// Tests divide their few events into parts as reports do millions.
func init() { partEvents = 250 }
