package function

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/carbidesql/carbide/internal/column/types"
	"github.com/carbidesql/carbide/internal/sqlerr"
)

func init() {
	define("aes_encrypt", "Encrypts a binary with a key of 16, 24 or 32 bytes. Then come the mode (GCM, CBC or ECB), the padding, "+
		"the initialisation vector, which is random unless given and starts the result, and GCM's authenticated data.",
		returns(types.Binary, BinaryParam, BinaryParam, StringParam, StringParam, BinaryParam, BinaryParam).optional("GCM", "DEFAULT", "", "").
			orError().resolving(func(r *Request, bound *Scalar) error {
			mode, _ := r.constantString(2)
			bound.FreshInEachRow = !strings.EqualFold(mode, "ECB")
			return nil
		}).batch(func(r *runner) { runAES(r, 5, (*aesCipher).encrypt) }),
		Example{"base64(aes_encrypt('Spark SQL', '1234567890abcdef', 'ECB'))", "3lmwu+Mw0H3fi5NDvcu9lg=="},
		Example{"length(aes_encrypt('Spark', '1234567890abcdef'))", "33"})
	decrypting := func(try bool) binder {
		return returns(types.Binary, BinaryParam, BinaryParam, StringParam, StringParam, BinaryParam).optional("GCM", "DEFAULT", "").
			orErrorUnless(try).batch(func(r *runner) {
			r.lenient = try
			runAES(r, 4, (*aesCipher).decrypt)
		})
	}
	define("aes_decrypt", "Undoes aes_encrypt, given the same key, mode, padding and authenticated data.", decrypting(false),
		Example{"aes_decrypt(aes_encrypt('Spark', '1234567890abcdef'), '1234567890abcdef')", "Spark"})
	define("try_aes_decrypt", "Is aes_decrypt, with NULL where that fails.", decrypting(true), Example{"try_aes_decrypt('Spark', '1234567890abcdef')", "NULL"})
}

const gcmNonceSize = 12

// aesCipher is a key that is ready for use, with the other arguments of one row.
type aesCipher struct {
	block   cipher.Block
	gcm     cipher.AEAD
	ivSize  int // which tells the modes apart: 0 for ECB
	iv, aad []byte
}

func newAESCipher(key string) (c aesCipher, err error) {
	if c.block, err = aes.NewCipher([]byte(key)); err != nil {
		return c, sqlerr.AESKeyLength.New("An AES key has 16, 24 or 32 bytes, not %d.", len(key))
	}
	c.gcm, err = cipher.NewGCM(c.block)
	return c, err
}

func (c *aesCipher) setMode(mode, padding string) error {
	usualPadding := "PKCS"
	switch {
	case strings.EqualFold(mode, "GCM"):
		c.ivSize, usualPadding = gcmNonceSize, "NONE"
	case strings.EqualFold(mode, "CBC"):
		c.ivSize = aes.BlockSize
	case !strings.EqualFold(mode, "ECB"):
		usualPadding = ""
	}
	switch {
	case usualPadding == "" || !strings.EqualFold(padding, usualPadding) && !strings.EqualFold(padding, "DEFAULT"):
		return sqlerr.AESMode.New("AES has no mode %s with the padding %s. Use GCM with NONE, or CBC or ECB with PKCS.", mode, padding)
	case len(c.iv) > 0 && c.ivSize == 0:
		return sqlerr.AESModeHasIV.New("The mode %s takes no initialisation vector.", mode)
	case len(c.iv) > 0 && len(c.iv) != c.ivSize:
		return sqlerr.AESIVLength.New("The initialisation vector of %s has %d bytes, not %d.", mode, c.ivSize, len(c.iv))
	case len(c.aad) > 0 && c.ivSize != gcmNonceSize:
		return sqlerr.AESModeHasAAD.New("The mode %s takes no authenticated data.", mode)
	}
	return nil
}

// runAES applies a cipher to each row. The authenticated data is the last parameter.
func runAES(r *runner, last int, apply func(c *aesCipher, dst, input []byte) ([]byte, error)) {
	var args [6]operand[string]
	for i := range last + 1 {
		args[i] = r.operand[string](i)
	}
	var c aesCipher
	r.produce(func(row int) string {
		var err error
		var result []byte
		c, err = r.state[memo[aesCipher]]().get(args[1].at(row), newAESCipher)
		if c.aad = bytesOf(args[last].at(row)); last == 5 {
			c.iv = bytesOf(args[4].at(row))
		}
		if err == nil {
			err = c.setMode(args[2].at(row), args[3].at(row))
		}
		if err == nil {
			result, err = apply(&c, r.scratch(), bytesOf(args[0].at(row)))
		}
		switch {
		case err == nil:
			return r.built(result)
		case last == 4 && r.lenient:
			return r.null[string]()
		}
		return r.raise[string](err)
	})
}

func (c *aesCipher) encrypt(dst, input []byte) ([]byte, error) {
	dst = slices.Grow(dst, len(input)+2*aes.BlockSize)[:c.ivSize]
	if copy(dst, c.iv) == 0 {
		_, _ = rand.Read(dst) // never fails
	}
	if c.ivSize == gcmNonceSize {
		return c.gcm.Seal(dst, dst, input, c.aad), nil
	}
	padding := aes.BlockSize - len(input)%aes.BlockSize
	dst = append(dst, input...)
	for range padding {
		dst = append(dst, byte(padding))
	}
	if c.ivSize > 0 {
		cipher.NewCBCEncrypter(c.block, dst[:c.ivSize]).CryptBlocks(dst[c.ivSize:], dst[c.ivSize:])
		return dst, nil
	}
	for block := range slices.Chunk(dst, aes.BlockSize) {
		c.block.Encrypt(block, block)
	}
	return dst, nil
}

var errNotDecrypted = sqlerr.AESFailed.New("The value was not encrypted with this key and mode, or has been changed.")

func (c *aesCipher) decrypt(dst, input []byte) (_ []byte, err error) {
	if len(input) < c.ivSize {
		return nil, errNotDecrypted
	}
	iv, input := input[:c.ivSize], input[c.ivSize:]
	switch {
	case c.ivSize == gcmNonceSize:
		if dst, err = c.gcm.Open(dst, iv, input, c.aad); err != nil {
			return nil, errNotDecrypted
		}
		return dst, nil
	case len(input)%aes.BlockSize != 0:
		return nil, errNotDecrypted
	case len(input) == 0:
		return dst, nil
	}
	if dst = append(dst, input...); c.ivSize > 0 {
		cipher.NewCBCDecrypter(c.block, iv).CryptBlocks(dst, dst)
	} else {
		for block := range slices.Chunk(dst, aes.BlockSize) {
			c.block.Decrypt(block, block)
		}
	}
	padding := int(dst[len(dst)-1])
	if padding < 1 || padding > aes.BlockSize || bytes.Count(dst[len(dst)-padding:], dst[len(dst)-1:]) != padding {
		return nil, errNotDecrypted
	}
	return dst[:len(dst)-padding], nil
}
