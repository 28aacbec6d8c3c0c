package delta

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/google/uuid"

	"tarn/format"
	"tarn/internal/errs"
	"tarn/storage"
)

const (
	vectorMagic       = 1681511377
	vectorFileVersion = 1
	encodedUUIDLength = 20
	z85Alphabet       = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
)

// deletionVector says where the log keeps a file's deleted rows.
type deletionVector struct {
	StorageType  string `json:"storageType"`
	PathOrInline string `json:"pathOrInlineDv"`
	Offset       int64  `json:"offset,omitempty"`
	Size         int64  `json:"sizeInBytes"`
	Cardinality  int64  `json:"cardinality"`
}

func (v *deletionVector) id() string {
	if v == nil {
		return ""
	}
	return fmt.Sprintf("%s%s@%d", v.StorageType, v.PathOrInline, v.Offset)
}

// deletions is a vector whose file, unless it is inline, is known to lie inside its table.
type deletions struct {
	*deletionVector
	file storage.Location
}

func (v *deletionVector) locate(root storage.Location) (format.Deletions, error) {
	path := v.PathOrInline
	switch v.StorageType {
	case "i":
		return deletions{deletionVector: v}, nil
	case "u":
		prefix := max(0, len(path)-encodedUUIDLength)
		id, err := uuid.FromBytes(decodeZ85(path[prefix:]))
		if err != nil {
			return nil, corrupt("a deletion vector's name is not valid").Because(err)
		}
		file, err := root.Join(path[:prefix] + "/" + vectorFileName(id))
		if err == nil {
			return deletions{v, file}, nil
		}
	case "p":
		if file, inside := resolve(root, path); inside {
			return deletions{v, file}, nil
		}
	default:
		return nil, errs.Unsupportedf("The deletion vector storage type %q", v.StorageType)
	}
	return nil, outside("deletion vector", path)
}

// decodeZ85 returns nil for text that is not Z85. Java pads the last word with zero bytes; Rust's z85
// starts it with a # for each byte that it lacks.
func decodeZ85(text string) (decoded []byte) {
	const wordLength = 5
	for ; len(text) >= wordLength; text = text[wordLength:] {
		digits, word := text[:wordLength], uint64(0)
		if len(text) == wordLength {
			digits = strings.TrimLeft(digits, "#")
		}
		for _, char := range []byte(digits) {
			digit := strings.IndexByte(z85Alphabet, char)
			if digit < 0 {
				return nil
			}
			word = word*uint64(len(z85Alphabet)) + uint64(digit)
		}
		size := len(digits) - 1
		if size < 1 || word>>(8*size) != 0 {
			return nil
		}
		decoded = append(decoded, binary.BigEndian.AppendUint64(nil, word)[8-size:]...)
	}
	if text != "" {
		return nil
	}
	return decoded
}

func encodeZ85(data []byte) string {
	var text []byte
	for word := range slices.Chunk(data, 4) {
		for weight := uint32(85 * 85 * 85 * 85); weight > 0; weight /= 85 {
			text = append(text, z85Alphabet[binary.BigEndian.Uint32(word)/weight%85])
		}
	}
	return string(text)
}

// encodeVectors returns the name and content of one file for all the vectors, and where each is in it.
func encodeVectors(files []format.Thinned) (name string, content []byte, vectors []*deletionVector, _ error) {
	id, content := uuid.New(), []byte{vectorFileVersion}
	for _, file := range files {
		file.Positions.RunOptimize()
		bitmap, err := file.Positions.MarshalBinary()
		if err != nil {
			return "", nil, nil, err
		}
		data := append(binary.LittleEndian.AppendUint32(nil, vectorMagic), bitmap...)
		vectors = append(vectors, &deletionVector{"u", encodeZ85(id[:]), int64(len(content)), int64(len(data)), int64(file.Positions.GetCardinality())})
		content = append(binary.BigEndian.AppendUint32(content, uint32(len(data))), data...)
		content = binary.BigEndian.AppendUint32(content, crc32.ChecksumIEEE(data))
	}
	if len(content) > math.MaxInt32 {
		return "", nil, nil, errs.Limitf("One commit's deletion vectors may take at most 2 GiB.")
	}
	return vectorFileName(id), content, vectors, nil
}

func vectorFileName(id uuid.UUID) string { return "deletion_vector_" + id.String() + ".bin" }

// Positions implements [format.Deletions].
func (d deletions) Positions(ctx context.Context, store storage.Store) (*roaring64.Bitmap, error) {
	if d.file.IsZero() {
		positions, err := d.decode(decodeZ85(d.PathOrInline))
		if err != nil {
			return nil, corrupt("an inline deletion vector is not valid").Because(err)
		}
		return positions, nil
	}
	var positions *roaring64.Bitmap
	data, err := d.read(ctx, store)
	if err == nil {
		positions, err = d.decode(data)
	}
	if err != nil {
		return nil, format.Unreadable(d.file, err, "the deletion vector is missing or corrupt")
	}
	return positions, nil
}

// read returns a vector's bytes from a file that holds a version, and then each vector's size, bytes and checksum.
func (d deletions) read(ctx context.Context, store storage.Store) ([]byte, error) {
	content, err := store.Open(ctx, d.file)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	var version [1]byte
	if _, err := io.ReadFull(content, version[:]); err != nil {
		return nil, err
	}
	if version[0] != vectorFileVersion {
		return nil, errs.Unsupportedf("Version %d of the deletion vector file %s", version[0], d.file)
	}
	if _, err := content.Seek(max(1, d.Offset), io.SeekStart); err != nil {
		return nil, err
	}
	framed, err := io.ReadAll(io.LimitReader(content, d.Size+8))
	if err != nil || len(framed) < 8 || int64(len(framed)) != d.Size+8 {
		return nil, errors.Join(err, io.ErrUnexpectedEOF)
	}
	data := framed[4 : 4+d.Size]
	if int64(binary.BigEndian.Uint32(framed)) != d.Size || binary.BigEndian.Uint32(framed[4+d.Size:]) != crc32.ChecksumIEEE(data) {
		return nil, errors.New("its size or checksum does not match")
	}
	return data, nil
}

func (d deletions) decode(data []byte) (*roaring64.Bitmap, error) {
	// The library allocates for as many buckets as the bytes claim.
	if len(data) < 12 || binary.LittleEndian.Uint32(data) != vectorMagic || binary.LittleEndian.Uint64(data[4:]) > uint64(len(data)) {
		return nil, errors.New("it is not a bitmap")
	}
	positions := roaring64.New()
	if err := positions.UnmarshalBinary(data[4:]); err != nil {
		return nil, err
	}
	if int64(positions.GetCardinality()) != d.Cardinality {
		return nil, errors.New("it does not hold as many rows as the log says")
	}
	return positions, errs.Guard(func() error { return checkOrder(positions) })
}

// checkOrder walks a bitmap, since the library trusts its bytes, and its own Validate is quadratic and refuses Java's empty buckets.
func checkOrder(positions *roaring64.Bitmap) error {
	left, least, batch := positions.GetCardinality(), uint64(0), make([]uint64, 512)
	if left > math.MaxInt32 {
		return errors.New("it holds more rows than a file can")
	}
	for rows := positions.ManyIterator(); ; {
		n := rows.NextMany(batch)
		if uint64(n) > left || n == 0 && left > 0 {
			return errors.New("it does not hold as many rows as it says")
		}
		if left -= uint64(n); n == 0 {
			return nil
		}
		for _, position := range batch[:n] {
			// A run that overflows its container passes through that one's last row, which a search then misses.
			if position < least || position > math.MaxInt64 || uint16(position) == math.MaxUint16 && !positions.Contains(position) {
				return errors.New("its rows are out of order")
			}
			least = position + 1
		}
	}
}
