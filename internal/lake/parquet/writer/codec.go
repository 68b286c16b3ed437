package writer

import (
	"bytes"
	"encoding/binary"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/carbidesql/carbide/internal/sqlerr"
)

// compressor returns src compressed, at the start of dst, which has compressedBound bytes.
type compressor func(dst, src []byte) ([]byte, error)

// compressedBound is more than any codec makes of n bytes.
func compressedBound(n int) int { return n + n/64 + 256 }

type codec struct {
	id            format.CompressionCodec
	extension     string
	newCompressor func() (compressor, error)
	// store, if the codec has it, frames bytes without trying to compress them.
	store compressor
}

var uncompressed = &codec{id: format.Uncompressed, newCompressor: stateless(func(dst, src []byte) []byte { return dst[:copy(dst, src)] })}

var codecs = map[string]*codec{
	"none":         uncompressed,
	"uncompressed": uncompressed,
	"snappy":       {format.Snappy, ".snappy", stateless(s2.EncodeSnappy), storeSnappy},
	"gzip":         {format.Gzip, ".gz", newGzip, nil},
	"zstd":         {format.Zstd, ".zstd", newZstd, nil},
	"lz4_raw":      {format.Lz4Raw, ".lz4raw", newLZ4, nil},
}

func codecNamed(name string) (*codec, error) {
	if found := codecs[strings.ToLower(name)]; found != nil {
		return found, nil
	}
	return nil, sqlerr.CodecNotAvailable.New("Parquet cannot be written with the codec `%s`. Choose from %s.",
		name, strings.Join(slices.Sorted(maps.Keys(codecs)), ", "))
}

func stateless(compress func(dst, src []byte) []byte) func() (compressor, error) {
	return func() (compressor, error) {
		return func(dst, src []byte) ([]byte, error) { return compress(dst, src), nil }, nil
	}
}

// storeSnappy writes one literal with a four-byte length. Src is not empty.
func storeSnappy(dst, src []byte) ([]byte, error) {
	const longLiteralTag = 63 << 2
	dst = append(binary.AppendUvarint(dst[:0], uint64(len(src))), longLiteralTag)
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(src)-1)), src...), nil
}

func newGzip() (compressor, error) {
	stream := gzip.NewWriter(nil)
	return func(dst, src []byte) ([]byte, error) {
		out := bytes.NewBuffer(dst[:0])
		stream.Reset(out)
		if _, err := stream.Write(src); err != nil {
			return nil, err
		}
		err := stream.Close()
		return out.Bytes(), err
	}, nil
}

var zstdEncoder = sync.OnceValues(func() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil, zstd.WithEncoderCRC(false), zstd.WithZeroFrames(true), zstd.WithWindowSize(1<<20))
})

func newZstd() (compressor, error) {
	shared, err := zstdEncoder()
	return func(dst, src []byte) ([]byte, error) { return shared.EncodeAll(src, dst[:0]), nil }, err
}

func newLZ4() (compressor, error) {
	block := new(lz4.Compressor)
	return func(dst, src []byte) ([]byte, error) {
		n, err := block.CompressBlock(src, dst)
		return dst[:n], err
	}, nil
}
