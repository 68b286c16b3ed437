package function

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"hash/crc32"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/column/vector"
)

func init() {
	define("md5", "Returns the MD5 digest of a value in hexadecimal.",
		returns(types.String, BinaryParam).unary(func(r *runner, s string) vector.View {
			sum := md5.Sum(bytesOf(s))
			return r.hexDigest(sum[:])
		}), Example{"md5('Spark')", "8cde774d6f7333752ed72cacddb05126"})
	define("sha1 sha", "Returns the SHA-1 digest of a value in hexadecimal.",
		returns(types.String, BinaryParam).unary(func(r *runner, s string) vector.View {
			sum := sha1.Sum(bytesOf(s))
			return r.hexDigest(sum[:])
		}), Example{"sha1('Spark')", "85f5955f4b27a9a4c2aab6ffe5d7189fc298b92c"})
	define("sha2", "Returns the SHA-2 digest of 224, 256 (or 0), 384 or 512 bits in hexadecimal, and NULL for other sizes.",
		returns(types.String, BinaryParam, IntParam).orNull().binary(sha2),
		Example{"sha2('Spark', 256)", "529bc3b07127ecb7e53a4dcf1991d9152c24537d919178022b2c42657f79a26b"},
		Example{"sha2('Spark', 100)", "NULL"})
	define("crc32", "Returns the CRC-32 checksum of a value.",
		returns(types.Long, BinaryParam).unary(func(_ *runner, s string) int64 { return int64(crc32.ChecksumIEEE(bytesOf(s))) }),
		Example{"crc32('Spark')", "1557323817"})
}

func sha2(r *runner, s string, bits int32) vector.View {
	switch bits {
	case 0, 256:
		sum := sha256.Sum256(bytesOf(s))
		return r.hexDigest(sum[:])
	case 224:
		sum := sha256.Sum224(bytesOf(s))
		return r.hexDigest(sum[:])
	case 384:
		sum := sha512.Sum384(bytesOf(s))
		return r.hexDigest(sum[:])
	case 512:
		sum := sha512.Sum512(bytesOf(s))
		return r.hexDigest(sum[:])
	}
	return r.null[vector.View]()
}

// hexDigest writes whole 32-bit words to the result's arena, eight digits at a time.
func (r *runner) hexDigest(sum []byte) vector.View {
	const ones = 0x0101010101010101
	digits := r.Out.Arena().Bytes(2 * len(sum))
	for i := 0; i < len(sum); i += 4 {
		x := uint64(binary.LittleEndian.Uint32(sum[i:]))
		x = (x | x<<16) & 0x0000ffff0000ffff
		x = (x | x<<8) & 0x00ff00ff00ff00ff
		x = (x>>4 | x<<8) & (15 * ones)
		letters := (x + 6*ones) >> 4 & ones
		binary.LittleEndian.PutUint64(digits[2*i:], x+'0'*ones+letters*('a'-'0'-10))
	}
	return vector.ViewOf(digits)
}
