package fakeslack

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
)

// upload is a file on its way through the three steps.
type upload struct {
	name   string
	length int
	data   []byte
	shared bool
}

type fileInfo struct {
	ID    string `json:"id,omitempty"`
	Name  string `json:"name,omitempty"`
	Title string `json:"title,omitempty"`
}

func (s *Server) startUpload(form url.Values) result {
	if refusal, lacks := s.lacks("files:write"); lacks {
		return refusal
	}
	length, _ := strconv.Atoi(form.Get("length"))
	if length <= 0 || form.Get("filename") == "" {
		return result{Error: "invalid_arguments"}
	}
	id := fmt.Sprintf("F%08d", len(s.uploads)+1)
	s.uploads[id] = &upload{name: form.Get("filename"), length: length}
	return result{FileID: id, UploadURL: s.http.URL + "/upload/" + id}
}

func (s *Server) receiveUpload(w http.ResponseWriter, r *http.Request) {
	u := s.uploads[r.PathValue("id")]
	file, _, err := r.FormFile("file")
	if u == nil || err != nil {
		write(w, http.StatusBadRequest, nil, "no such upload")
		return
	}
	defer file.Close()
	if u.data, err = io.ReadAll(file); err != nil {
		write(w, http.StatusInternalServerError, nil, "")
		return
	}
	write(w, http.StatusOK, nil, fmt.Sprintf("OK - %d", len(u.data)))
}

func (s *Server) completeUpload(form url.Values) result {
	var files []fileInfo
	if json.Unmarshal([]byte(form.Get("files")), &files) != nil || len(files) == 0 {
		return result{Error: "invalid_arguments"}
	}
	to, known := s.channelByID(form.Get("channel_id"))
	if !known {
		return result{Error: "channel_not_found"}
	}
	for _, info := range files {
		u := s.uploads[info.ID]
		if u == nil || u.shared || len(u.data) != u.length {
			return result{Error: "file_not_found"}
		}
		u.shared = true
		file := &File{Channel: to.ID, Name: u.name, Title: info.Title, Data: u.data}
		file.Thread = s.add(entry{Posted: Posted{Channel: to.ID, Thread: form.Get("thread_ts")}, file: file}).Thread
	}
	return result{Files: files}
}
