package notify

import "strings"

// fault is a Failure with what a sender needs to choose its next step.
type fault struct {
	Failure
	// code is Slack's name for the error, if it gave one.
	code string
	// rejected: Slack found fault with the message, not with the set-up.
	rejected bool
	// mayHavePosted: the request may have had its effect all the same.
	mayHavePosted bool
	// unconfirmed: the status says that it arrived, and the body does not.
	unconfirmed bool
	// unreadable: a reply came that cannot be used, and asking again would bring the same.
	unreadable bool
}

// lasting reports whether the same request would fail again however long one waited.
func (f *fault) lasting() bool { return f.Operator || f.unreadable }

// stop ends an attempt.
func (f *fault) stop(p Progress) (Progress, error) {
	p.Uncertain = p.Uncertain || f.mayHavePosted
	return p, &f.Failure
}

// explain fills in what one of Slack's error codes means. It reports whether it knows the code.
func (f *fault) explain(code string) bool {
	f.code = code
	switch code {
	case "ratelimited", "rate_limited", "service_unavailable", "team_added_to_org", "org_login_required":
		return true
	case "internal_error", "fatal_error", "request_timeout", "rollup_error":
		f.mayHavePosted = true
		return true
	case "invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long", "no_text",
		"invalid_payload", "invalid_arguments", "invalid_attachments",
		"metadata_too_large", "invalid_metadata_format", "invalid_metadata_schema", "metadata_must_be_sent_from_app":
		f.rejected = true
		f.Hint = "Slack refuses the message itself: check that the address is Slack's, and report this if it is"
	case "invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "not_allowed_token_type":
		f.Hint = "install the app again and put its bot token (xoxb-...) in notify.slack.token"
	case "invalid_token", "no_service", "no_service_id", "no_active_hooks", "no_team", "team_disabled":
		f.Hint = "the webhook is no longer valid: create another and put it in notify.slack.webhook_url"
	case "missing_scope":
		f.Hint = "add the scope under the app's OAuth & Permissions, then install the app again"
	case "channel_not_found":
		f.Hint = "check that the channel exists and, if it is private, that the app was invited"
	case "not_in_channel":
		f.Hint = "invite the app to the channel with /invite"
	case "is_archived", "channel_is_archived":
		f.Hint = "unarchive the channel or choose another"
	case "action_prohibited", "posting_to_general_channel_denied", "ekm_access_denied", "message_limit_exceeded":
		f.Hint = askAdmin
	default:
		if !strings.HasPrefix(code, "restricted_action") {
			return false
		}
		f.Hint = askAdmin
	}
	f.Operator = true
	return true
}

const askAdmin = "ask an admin of the workspace to let the app post there, or choose another channel"

// threadRefused reports whether the trouble is with the thread and not with its channel.
func (f *fault) threadRefused() bool {
	switch f.code {
	case "thread_not_found", "message_not_found", "invalid_thread_ts", "cannot_reply_to_message",
		"restricted_action_thread_locked", "restricted_action_non_threadable_channel":
		return true
	}
	return false
}
