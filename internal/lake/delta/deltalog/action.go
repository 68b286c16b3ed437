// Package deltalog reads and writes the transaction log of a Delta table.
//
//	_delta_log/00000000000000000010.checkpoint.parquet   all that versions 0 to 10 add up to
//	_delta_log/00000000000000000011.json                 the actions of one commit, a line each
//
// A commit exists once its file does, and no such file is ever replaced. The
// package knows what the log says, not what is in the data files.
package deltalog

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"strconv"
)

// Action is a line of a commit or a row of a checkpoint. One field is set.
// Actions are shared between snapshots, so change a copy.
type Action struct {
	// CommitInfo is any JSON, though usually of the shape of CommitInfo.
	CommitInfo jsontext.Value `json:"commitInfo,omitzero" checkpoint:"never"`
	Txn        *Txn           `json:"txn,omitzero"`
	Add        *Add           `json:"add,omitzero"`
	Remove     *Remove        `json:"remove,omitzero"`
	Metadata   *Metadata      `json:"metaData,omitzero"`
	Protocol   *Protocol      `json:"protocol,omitzero"`
	Domain     *Domain        `json:"domainMetadata,omitzero"`
	Sidecar    *Sidecar       `json:"sidecar,omitzero" checkpoint:"read"`
	// Change is a file of the change feed.
	Change *Add `json:"cdc,omitzero" checkpoint:"never"`
}

// Add puts a data file into the table, less the rows of its deletion vector.
type Add struct {
	// Path is a URI, usually relative to the table's folder.
	Path             string          `json:"path"`
	PartitionValues  Pairs           `json:"partitionValues"`
	Size             int64           `json:"size"`
	ModificationTime int64           `json:"modificationTime,omitzero"`
	DataChange       bool            `json:"dataChange"`
	Stats            string          `json:"stats,omitzero"`
	Tags             Pairs           `json:"tags,omitzero"`
	DeletionVector   *DeletionVector `json:"deletionVector,omitzero"`
	BaseRowID        *int64          `json:"baseRowId,omitzero"`
	RowCommitVersion *int64          `json:"defaultRowCommitVersion,omitzero"`
	Clustering       string          `json:"clusteringProvider,omitzero"`
}

// Remove undoes the Add of the same path and deletion vector.
type Remove struct {
	Path              string `json:"path"`
	DeletionTimestamp int64  `json:"deletionTimestamp"`
	DataChange        bool   `json:"dataChange"`
	// Extended says that PartitionValues and Size are known.
	Extended         bool            `json:"extendedFileMetadata"`
	PartitionValues  Pairs           `json:"partitionValues,omitzero"`
	Size             int64           `json:"size,omitzero"`
	Tags             Pairs           `json:"tags,omitzero" checkpoint:"never"`
	DeletionVector   *DeletionVector `json:"deletionVector,omitzero"`
	BaseRowID        *int64          `json:"baseRowId,omitzero"`
	RowCommitVersion *int64          `json:"defaultRowCommitVersion,omitzero"`
}

// Removal returns the action that takes the file out at a time in milliseconds.
func (a *Add) Removal(at int64, dataChange bool) *Remove {
	return &Remove{
		Path: a.Path, DeletionTimestamp: at, DataChange: dataChange, Extended: true,
		PartitionValues: append(Pairs{}, a.PartitionValues...), Size: a.Size, Tags: a.Tags,
		DeletionVector: a.DeletionVector, BaseRowID: a.BaseRowID, RowCommitVersion: a.RowCommitVersion,
	}
}

// DeletionVector says where the set of a file's deleted rows is.
type DeletionVector struct {
	// Storage is "u" for a file named by a UUID, "p" for a path and "i" for inline bytes.
	Storage     string `json:"storageType"`
	Where       string `json:"pathOrInlineDv"`
	Offset      *int32 `json:"offset,omitzero"`
	Size        int32  `json:"sizeInBytes"`
	Cardinality int64  `json:"cardinality"`
}

// ID tells the vector from any other, and is empty for none.
func (v *DeletionVector) ID() string {
	switch {
	case v == nil:
		return ""
	case v.Offset == nil:
		return v.Storage + v.Where
	default:
		return v.Storage + v.Where + "@" + strconv.Itoa(int(*v.Offset))
	}
}

// Rows returns how many rows the vector deletes, which is 0 for none.
func (v *DeletionVector) Rows() int64 {
	if v == nil {
		return 0
	}
	return v.Cardinality
}

// Metadata is the table's definition.
type Metadata struct {
	ID               string            `json:"id"`
	Name             string            `json:"name,omitzero"`
	Description      string            `json:"description,omitzero"`
	Format           Format            `json:"format"`
	SchemaString     string            `json:"schemaString"`
	PartitionColumns []string          `json:"partitionColumns"`
	Configuration    map[string]string `json:"configuration"`
	CreatedTime      *int64            `json:"createdTime,omitzero"`
}

// Format is that of the data files.
type Format struct {
	Provider string            `json:"provider"`
	Options  map[string]string `json:"options"`
}

// Txn is how far an application has come.
type Txn struct {
	AppID       string `json:"appId"`
	Version     int64  `json:"version"`
	LastUpdated *int64 `json:"lastUpdated,omitzero"`
}

// Domain is state that a feature or an application keeps under a name.
type Domain struct {
	Name          string `json:"domain"`
	Configuration string `json:"configuration"`
	Removed       bool   `json:"removed"`
}

// Sidecar names a file that holds some of a checkpoint's adds and removes.
type Sidecar struct {
	Path string `json:"path"`
}

// CommitInfo says what a commit did. Other writers may leave out any of it.
type CommitInfo struct {
	InCommitTimestamp *int64 `json:"inCommitTimestamp,omitzero"`
	Timestamp         int64  `json:"timestamp"`
	UserID            string `json:"userId,omitzero"`
	UserName          string `json:"userName,omitzero"`
	Operation         string `json:"operation"`
	Parameters        Pairs  `json:"operationParameters"`
	Job               Pairs  `json:"job,omitzero"`
	Notebook          Pairs  `json:"notebook,omitzero"`
	ClusterID         string `json:"clusterId,omitzero"`
	ReadVersion       *int64 `json:"readVersion,omitzero"`
	IsolationLevel    string `json:"isolationLevel,omitzero"`
	IsBlindAppend     *bool  `json:"isBlindAppend,omitzero"`
	Metrics           Pairs  `json:"operationMetrics,omitzero"`
	UserMetadata      string `json:"userMetadata,omitzero"`
	Tags              Pairs  `json:"tags,omitzero"`
	EngineInfo        string `json:"engineInfo,omitzero"`
	TxnID             string `json:"txnId,omitzero"`
}

// InfoOf returns as much of a commit's provenance as has the usual shape.
func InfoOf(actions []Action) (info CommitInfo) {
	for _, action := range actions {
		var members map[string]jsontext.Value
		if action.CommitInfo == nil || json.Unmarshal(action.CommitInfo, &info, lenient) == nil {
			continue
		}
		_ = json.Unmarshal(action.CommitInfo, &members, lenient) // what is no object says nothing
		for name, value := range members {
			member, _ := json.Marshal(map[string]jsontext.Value{name: value}, lenient)
			_ = json.Unmarshal(member, &info, lenient) // one odd member does not hide the others
		}
	}
	return info
}

// Pairs is a small map of strings that keeps its order.
type Pairs []Pair

// Pair is an entry of Pairs.
type Pair struct {
	Key, Value string
	Null       bool
}

// Get is empty for a key that is missing or null.
func (p Pairs) Get(key string) string {
	for _, pair := range p {
		if pair.Key == key {
			return pair.Value
		}
	}
	return ""
}

// With returns the pairs and one more.
func (p Pairs) With(key, value string) Pairs { return append(p, Pair{Key: key, Value: value}) }

// MarshalJSONTo implements json.MarshalerTo.
func (p Pairs) MarshalJSONTo(out *jsontext.Encoder) error {
	err := out.WriteToken(jsontext.BeginObject)
	for _, pair := range p {
		value := jsontext.String(pair.Value)
		if pair.Null {
			value = jsontext.Null
		}
		err = errors.Join(err, out.WriteToken(jsontext.String(pair.Key)), out.WriteToken(value))
	}
	return errors.Join(err, out.WriteToken(jsontext.EndObject))
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom. A value that is no string stands for its JSON.
func (p *Pairs) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if in.PeekKind() != '{' {
		return in.SkipValue()
	}
	_, err := in.ReadToken()
	for *p = (Pairs{}); err == nil && in.PeekKind() != '}'; {
		var token jsontext.Token
		if token, err = in.ReadToken(); err != nil {
			return err
		}
		pair := Pair{Key: token.String()}
		if kind := in.PeekKind(); kind == '{' || kind == '[' {
			var value jsontext.Value
			value, err = in.ReadValue()
			pair.Value = string(value)
		} else if token, err = in.ReadToken(); err == nil {
			if pair.Null = kind == 'n'; !pair.Null {
				pair.Value = token.String()
			}
		}
		*p = append(*p, pair)
	}
	if err == nil {
		_, err = in.ReadToken()
	}
	return err
}

var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// ParseActions reads the contents of a commit.
func ParseActions(contents []byte) ([]Action, error) {
	actions := make([]Action, 0, bytes.Count(contents, []byte("}\n"))+1)
	decoder := jsontext.NewDecoder(bytes.NewBuffer(contents), lenient)
	for {
		actions = append(actions, Action{})
		if err := json.UnmarshalDecode(decoder, &actions[len(actions)-1]); err == io.EOF { // a wrapped one is a line cut short
			return actions[:len(actions)-1], nil
		} else if err != nil {
			return nil, err
		}
	}
}

func formatActions(actions []Action) ([]byte, error) {
	var contents bytes.Buffer
	encoder := jsontext.NewEncoder(&contents)
	for i := range actions {
		if err := json.MarshalEncode(encoder, &actions[i], json.Deterministic(true)); err != nil {
			return nil, err
		}
	}
	return contents.Bytes(), nil
}
