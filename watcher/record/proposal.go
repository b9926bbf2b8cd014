package record

// Proposed tells of a pull request that was opened after the alert that advised it.
const Proposed NoticeKind = "proposed"
