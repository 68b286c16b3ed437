package history

import (
	"bytes"
	"encoding/json/v2"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const webhookAttempts = 3

var webhookClient = &http.Client{
	Timeout:       5 * time.Second,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// chatEscapes keep a name from becoming a link or a mention where `text` is shown in a chat.
var chatEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b")

// deliver posts an incident. The address may hold a secret, so it is never logged.
func deliver(address string, incident Incident) {
	body, err := json.Marshal(struct {
		Incident
		Text string `json:"text"`
	}{incident, chatEscapes.Replace(strings.TrimPrefix(incident.App+": ", ": ") + incident.Message)})
	for attempt := 0; body != nil && attempt < webhookAttempts; attempt++ {
		time.Sleep(time.Duration(attempt) * 500 * time.Millisecond)
		if err = post(address, body); err == nil {
			return
		}
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	slog.Warn("An alert did not reach the webhook: " + err.Error())
}

func post(address string, body []byte) error {
	response, err := webhookClient.Post(address, "application/json", bytes.NewReader(body))
	if err != nil {
		return err
	}
	if _ = response.Body.Close(); response.StatusCode >= http.StatusMultipleChoices {
		return errors.New(response.Status)
	}
	return nil
}
