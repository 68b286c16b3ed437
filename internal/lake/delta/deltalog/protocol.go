package deltalog

import (
	"maps"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/sqlerr"
)

// Protocol is what a table asks of its readers and writers. Below the last
// versions, which list features, each version stands for a set of them.
type Protocol struct {
	Reader         int32    `json:"minReaderVersion"`
	Writer         int32    `json:"minWriterVersion"`
	ReaderFeatures []string `json:"readerFeatures,omitzero"`
	WriterFeatures []string `json:"writerFeatures,omitzero"`
}

// The versions that list their features.
const (
	listingReader = 3
	listingWriter = 7
)

// The table features that Carbide implements.
const (
	AppendOnlyFeature    = "appendOnly"
	Invariants           = "invariants"
	CheckConstraints     = "checkConstraints"
	ChangeDataFeed       = "changeDataFeed"
	GeneratedColumns     = "generatedColumns"
	ColumnMapping        = "columnMapping"
	IdentityColumns      = "identityColumns"
	DeletionVectors      = "deletionVectors"
	TimestampNTZ         = "timestampNtz"
	TypeWidening         = "typeWidening"
	TypeWideningPreview  = "typeWidening-preview"
	V2Checkpoint         = "v2Checkpoint"
	VacuumProtocolCheck  = "vacuumProtocolCheck"
	VariantType          = "variantType"
	VariantTypePreview   = "variantType-preview"
	DomainMetadata       = "domainMetadata"
	RowTracking          = "rowTracking"
	Clustering           = "clustering"
	InCommitTimestamp    = "inCommitTimestamp"
	ColumnDefaults       = "allowColumnDefaults"
	CheckpointProtection = "checkpointProtection"
)

type feature struct {
	// reader and writer are the first versions that have it. Reader 1 means that readers need not know it.
	reader, writer int32
	needs          string
}

var features = map[string]feature{
	AppendOnlyFeature: {1, 2, ""}, Invariants: {1, 2, ""}, CheckConstraints: {1, 3, ""},
	ChangeDataFeed: {1, 4, ""}, GeneratedColumns: {1, 4, ""}, ColumnMapping: {2, 5, ""}, IdentityColumns: {1, 6, ""},
	DeletionVectors: {3, 7, ""}, TimestampNTZ: {3, 7, ""}, TypeWidening: {3, 7, ""}, TypeWideningPreview: {3, 7, ""},
	V2Checkpoint: {3, 7, ""}, VacuumProtocolCheck: {3, 7, ""}, VariantType: {3, 7, ""}, VariantTypePreview: {3, 7, ""},
	DomainMetadata: {1, 7, ""}, RowTracking: {1, 7, DomainMetadata}, Clustering: {1, 7, DomainMetadata},
	InCommitTimestamp: {1, 7, ""}, ColumnDefaults: {1, 7, ""}, CheckpointProtection: {1, 7, ""},
}

// FeatureNamed returns the proper spelling of a feature that Carbide implements.
func FeatureNamed(name string) (string, error) {
	for known := range features {
		if strings.EqualFold(known, name) {
			return known, nil
		}
	}
	return "", sqlerr.DeltaFeaturesInConfig.New("The Delta table feature `%s` is not supported.", name)
}

func unknown(names ...[]string) string {
	all := slices.Sorted(slices.Values(slices.Concat(names...)))
	return strings.Join(slices.DeleteFunc(slices.Compact(all), func(name string) bool { return features[name].writer > 0 }), ", ")
}

// CheckRead refuses a table that cannot be read correctly.
func (s *Snapshot) CheckRead() error {
	p := s.Protocol
	if p.Reader > listingReader {
		return sqlerr.DeltaInvalidProtocol.New("%s needs reader version %d of the Delta protocol, and Carbide has %d.", s.Root, p.Reader, listingReader)
	}
	if names := unknown(p.ReaderFeatures); names != "" {
		return sqlerr.DeltaFeaturesForRead.New("Reading %s needs Delta table features that are not supported: %s.", s.Root, names)
	}
	if provider := s.Metadata.Format.Provider; provider != "" && !strings.EqualFold(provider, "parquet") {
		return sqlerr.Unsupported.New("%s keeps its data as %s, and only Parquet is supported.", s.Root, provider)
	}
	return nil
}

// CheckWrite refuses a table that cannot be changed correctly.
func (s *Snapshot) CheckWrite() error {
	p := s.Protocol
	if p.Writer > listingWriter {
		return sqlerr.DeltaInvalidProtocol.New("%s needs writer version %d of the Delta protocol, and Carbide has %d.", s.Root, p.Writer, listingWriter)
	}
	if names := unknown(p.ReaderFeatures, p.WriterFeatures); names != "" {
		return sqlerr.DeltaFeaturesForWrite.New("Changing %s needs Delta table features that are not supported: %s.", s.Root, names)
	}
	return s.CheckRead()
}

// Supports reports whether the table's writers must respect a feature.
func (p *Protocol) Supports(name string) bool {
	if p.Writer >= listingWriter {
		return slices.Contains(p.WriterFeatures, name)
	}
	f := features[name]
	return f.writer > 0 && p.Writer >= f.writer && p.Reader >= f.reader
}

// Features returns those that are listed or implied, in order.
func (p *Protocol) Features() []string {
	if p.Writer >= listingWriter {
		return slices.Sorted(slices.Values(p.WriterFeatures))
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(features)), func(name string) bool { return !p.Supports(name) })
}

// Raised returns the least protocol that has all of p, the versions and the
// features, which is p itself if it has them. It keeps to the old versions,
// which more engines know, while they suffice.
func (p *Protocol) Raised(reader, writer int32, names ...string) (*Protocol, error) {
	if reader > listingReader || writer > listingWriter {
		return nil, sqlerr.DeltaInvalidProtocol.New("The Delta protocol has no reader version %d with writer version %d.", reader, writer)
	}
	all := p.Features()
	for _, name := range names {
		if all = append(all, name); features[name].needs != "" {
			all = append(all, features[name].needs)
		}
	}
	if writer < listingWriter {
		all = append(all, (&Protocol{Reader: max(reader, p.Reader), Writer: writer}).Features()...)
	}
	all = slices.Compact(slices.Sorted(slices.Values(all)))
	raised := &Protocol{Reader: max(p.Reader, reader), Writer: max(p.Writer, writer)}
	for _, name := range all {
		raised.Reader, raised.Writer = max(raised.Reader, features[name].reader), max(raised.Writer, features[name].writer)
	}
	if raised.Reader == listingReader {
		raised.Writer = listingWriter
		raised.ReaderFeatures = slices.DeleteFunc(append([]string{}, all...), func(name string) bool { return features[name].reader == 1 })
	}
	if raised.Writer == listingWriter {
		raised.WriterFeatures = append([]string{}, all...)
	}
	if raised.Reader == p.Reader && raised.Writer == p.Writer && slices.Equal(raised.Features(), p.Features()) {
		return p, nil
	}
	return raised, nil
}
