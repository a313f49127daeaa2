/* A thin wrapper of GDCM. */
#include "core/io/decoder/program/jobs.h"

#include <gdcmImage.h>
#include <gdcmJPEG2000Codec.h>
#include <gdcmJPEGLSCodec.h>
#include <gdcmReader.h>
#include <gdcmSequenceOfFragments.h>
#include <gdcmSequenceOfItems.h>
#include <gdcmTrace.h>

#include <cstring>
#include <set>
#include <sstream>
#include <vector>

namespace
{

const uint32_t PIXELS = 0x7fe00010, FLOAT_PIXELS = 0x7fe00008, DOUBLE_PIXELS = 0x7fe00009;
/* With the room that a job gets, this is beyond what deflate can reach. */
const int64_t DEFLATE_RATIO = 256;

class Memory : public std::streambuf
{
  public:
    explicit Memory(const SlJob *job)
    {
        char *start = reinterpret_cast<char *>(const_cast<uint8_t *>(job->bytes));
        setg(start, start, start + job->size);
    }

    int64_t position() const
    {
        return gptr() - eback();
    }

  protected:
    pos_type seekoff(off_type offset, std::ios::seekdir from, std::ios::openmode) override
    {
        offset += from == std::ios::beg   ? 0
                  : from == std::ios::cur ? position()
                                          : egptr() - eback();
        if (offset < 0 || offset > egptr() - eback())
            return -1;
        setg(eback(), eback() + offset, egptr());
        return offset;
    }

    pos_type seekpos(pos_type place, std::ios::openmode mode) override
    {
        return seekoff(place, std::ios::beg, mode);
    }
};

class Listing
{
  public:
    explicit Listing(GVariant *arguments) : sequences(tags(arguments, 0)), kept(tags(arguments, 1))
    {
        g_variant_builder_init(&elements, G_VARIANT_TYPE("a(uay)"));
    }

    void add(const gdcm::DataSet &set)
    {
        for (const gdcm::DataElement &element : set.GetDES()) {
            uint32_t tag = element.GetTag().GetElementTag();
            const gdcm::ByteValue *value = element.GetByteValue();
            if (kept.count(tag) && value)
                put(tag, value->GetPointer(), value->GetLength());
            if (!sequences.count(tag))
                continue;
            gdcm::SmartPointer<gdcm::SequenceOfItems> items = element.GetValueAsSQ();
            for (size_t i = 1; items && i <= items->GetNumberOfItems(); i++) {
                put(tag, nullptr, 0);
                add(items->GetItem(i).GetNestedDataSet());
            }
        }
    }

    GVariant *finish(gint64 offset, gint64 length, char type = 'B', bool is_big_endian = false)
    {
        return g_variant_new("(a(uay)xxyb)", &elements, offset, length, type, is_big_endian);
    }

  private:
    static std::set<uint32_t> tags(GVariant *arguments, int index)
    {
        g_autoptr(GVariant) list = g_variant_get_child_value(arguments, index);
        gsize count;
        const auto *first =
            static_cast<const uint32_t *>(g_variant_get_fixed_array(list, &count, 4));
        return {first, first + count};
    }

    void put(uint32_t tag, const char *bytes, size_t size)
    {
        g_variant_builder_add(&elements, "(u@ay)", tag,
                              g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, bytes, size, 1));
    }

    std::set<uint32_t> sequences, kept;
    GVariantBuilder elements{};
};

/* Reading has stopped behind the pixels' tag, type and length, if the file has them. */
GVariant *locate_pixels(const SlJob *job, int64_t offset, const gdcm::File &file, Listing &listing)
{
    bool is_big_endian =
        file.GetHeader().GetDataSetTransferSyntax().GetSwapCode() == gdcm::SwapCode::BigEndian;
    const char *tag = is_big_endian ? "\x7f\xe0\x00\x10" : "\xe0\x7f\x10\x00";
    const uint8_t *end = job->bytes + offset;
    bool is_explicit = offset >= 12 && memcmp(end - 12, tag, 4) == 0;
    if (!is_explicit && (offset < 8 || memcmp(end - 8, tag, 4) != 0))
        return nullptr;
    listing.add(file.GetDataSet());
    uint32_t length;
    memcpy(&length, end - 4, sizeof length);
    return listing.finish(offset, is_big_endian ? GUINT32_SWAP_LE_BE(length) : length,
                          is_explicit && memcmp(end - 8, "OW", 2) == 0 ? 'W' : 'B', is_big_endian);
}

/* For a deflated file, for real numbers, and for a file that GDCM could read only by a repair. */
GVariant *copy_pixels(const gdcm::DataSet &set, bool are_wanted, Listing &listing,
                      SlDecoded *result)
{
    for (uint32_t code : {PIXELS, FLOAT_PIXELS, DOUBLE_PIXELS}) {
        const gdcm::Tag tag(code);
        const gdcm::ByteValue *value = set.GetDataElement(tag).GetByteValue();
        const gdcm::SequenceOfFragments *fragments =
            set.GetDataElement(tag).GetSequenceOfFragments();
        if (!value && !fragments)
            continue;
        std::ostringstream copy;
        if (are_wanted && value)
            value->WriteBuffer(copy);
        else if (are_wanted)
            fragments->Write<gdcm::SwapperNoOp>(copy);
        const std::string bytes = copy.str();
        bytes.copy(reinterpret_cast<char *>(sl_job_allocate(result, bytes.size())), bytes.size());
        return listing.finish(-1, value ? uint32_t{value->GetLength()} : UINT32_MAX,
                              code == PIXELS ? 'B' : 'F');
    }
    return listing.finish(0, 0);
}

bool read_header(const SlJob *job, SlDecoded *result)
{
    gboolean wants_pixels;
    g_variant_get_child(job->arguments, 2, "b", &wants_pixels);
    Memory memory(job);
    std::istream stream(&memory);
    gdcm::Reader start, whole;
    start.SetStream(stream);
    bool is_read = start.ReadUpToTag(gdcm::Tag(PIXELS), {gdcm::Tag(PIXELS)});
    const gdcm::FileMetaInformation &meta = start.GetFile().GetHeader();
    const gdcm::TransferSyntax &syntax = meta.GetDataSetTransferSyntax();
    Listing listing(job->arguments);
    listing.add(meta);
    if (!syntax.IsValid()) { /* the reader can name one that is unknown */
        result->values = listing.finish(0, 0);
        return meta.FindDataElement(gdcm::Tag(0x0002, 0x0010));
    }
    if (is_read && !syntax.IsEncoded())
        result->values = locate_pixels(job, memory.position(), start.GetFile(), listing);
    if (result->values)
        return true;
    if (syntax.IsEncoded())
        sl_job_expect(job->size * DEFLATE_RATIO);
    stream.clear();
    stream.seekg(0);
    whole.SetStream(stream);
    is_read = whole.Read();
    listing.add(whole.GetFile().GetDataSet());
    result->values = copy_pixels(whole.GetFile().GetDataSet(), wants_pixels, listing, result);
    return is_read;
}

bool decompress(gdcm::Image &image, const std::string &packed, uint8_t *bytes, int64_t size)
{
    gdcm::Fragment fragment;
    fragment.SetByteValue(packed.data(), static_cast<uint32_t>(packed.size()));
    auto *fragments = new gdcm::SequenceOfFragments; /* the image's element frees it */
    image.GetDataElement().SetTag(gdcm::Tag(PIXELS));
    image.GetDataElement().SetValue(*fragments);
    fragments->AddFragment(fragment);
    return image.GetBuffer(reinterpret_cast<char *>(bytes)) &&
           static_cast<int64_t>(image.GetBufferLength()) == size &&
           image.GetPlanarConfiguration() == 0;
}

/* GDCM mixes up the bytes of RLE colours that are wider than 8 bits, so it gets each colour as a
 * grey frame. The header counts the segments, one for each byte of a pixel, and gives their
 * offsets. */
bool decompress_rle_colors(gdcm::Image &image, const std::string &packed, SlDecoded *result)
{
    uint32_t header[16] = {};
    packed.copy(reinterpret_cast<char *>(header), sizeof header);
    const size_t width = image.GetPixelFormat().GetBitsAllocated() / 8;
    std::vector<uint8_t> plane(result->size / 3);
    image.GetPixelFormat().SetSamplesPerPixel(1);
    image.SetPhotometricInterpretation(gdcm::PhotometricInterpretation::MONOCHROME2);
    for (size_t c = 0; c < 3; c++) {
        const uint32_t *offsets = &header[1 + c * width];
        uint32_t own[16] = {static_cast<uint32_t>(width)};
        for (size_t i = 0; i < width; i++)
            own[1 + i] = sizeof own + offsets[i] - *offsets;
        std::string grey(reinterpret_cast<char *>(own), sizeof own);
        grey.append(packed, *offsets, c < 2 ? offsets[width] - *offsets : std::string::npos);
        if (!decompress(image, grey, plane.data(), plane.size()))
            return false;
        for (size_t i = 0; i < plane.size(); i += width)
            memcpy(result->bytes + 3 * i + c * width, &plane[i], width);
    }
    return true;
}

/* GDCM copies what JPEG 2000 and JPEG-LS give without comparing it with the image. Returns the bits
 * that a sample of the stream takes, or 0 if its shape is another. */
int measure_stream(const gdcm::Image &image, const std::string &packed)
{
    gdcm::JPEG2000Codec wavelets;
    gdcm::JPEGLSCodec lossless;
    gdcm::TransferSyntax syntax = image.GetTransferSyntax();
    const gdcm::PixelFormat &format = image.GetPixelFormat();
    for (gdcm::ImageCodec *codec :
         std::initializer_list<gdcm::ImageCodec *>{&wavelets, &lossless}) {
        if (!codec->CanDecode(syntax))
            continue;
        std::istringstream stream(packed);
        codec->SetPixelFormat(format);
        bool fits = codec->GetHeaderInfo(stream, syntax) &&
                    codec->GetDimensions()[0] == image.GetColumns() &&
                    codec->GetDimensions()[1] == image.GetRows() &&
                    codec->GetPixelFormat().GetSamplesPerPixel() == format.GetSamplesPerPixel();
        return fits ? codec->GetPixelFormat().GetBitsAllocated() : 0;
    }
    return format.GetBitsAllocated();
}

/* For a stream of 8 bits in an image of 16. */
bool decompress_bytes(gdcm::Image &image, const std::string &packed, SlDecoded *result)
{
    const gdcm::PixelFormat wide = image.GetPixelFormat();
    std::vector<uint8_t> bytes(result->size / 2);
    image.SetPixelFormat(
        gdcm::PixelFormat(wide.GetSamplesPerPixel(), 8, 8, 7, wide.GetPixelRepresentation()));
    if (!decompress(image, packed, bytes.data(), bytes.size()))
        return false;
    for (size_t i = 0; i < bytes.size(); i++)
        result->bytes[2 * i] = bytes[i];
    return true;
}

bool is_ybr(gdcm::PhotometricInterpretation::PIType model)
{
    return model == gdcm::PhotometricInterpretation::YBR_FULL ||
           model == gdcm::PhotometricInterpretation::YBR_FULL_422;
}

bool read_frame(const SlJob *job, SlDecoded *result)
{
    const char *syntax, *photometric;
    int columns, rows, samples, allocated, stored, is_signed;
    g_autoptr(GVariantIter) spans = nullptr;
    g_variant_get(job->arguments, "(&s&siiiiiia(xx))", &syntax, &photometric, &columns, &rows,
                  &samples, &allocated, &stored, &is_signed, &spans);
    std::string packed;
    for (gint64 offset, size; g_variant_iter_next(spans, "(xx)", &offset, &size);) {
        if (!sl_job_has_span(job, offset, size))
            return false;
        packed.append(reinterpret_cast<const char *>(job->bytes) + offset, size);
    }
    gdcm::Image image;
    image.SetNumberOfDimensions(2);
    image.SetColumns(columns);
    image.SetRows(rows);
    image.SetPixelFormat(gdcm::PixelFormat(samples, allocated, stored, stored - 1, is_signed != 0));
    image.SetPhotometricInterpretation(gdcm::PhotometricInterpretation::GetPIType(photometric));
    image.SetTransferSyntax(gdcm::TransferSyntax::GetTSType(syntax));
    sl_job_allocate(result, int64_t{columns} * rows * samples * (allocated / 8));
    if (image.GetTransferSyntax() == gdcm::TransferSyntax::RLELossless && samples == 3) {
        result->values = g_variant_new_boolean(is_ybr(image.GetPhotometricInterpretation()));
        return decompress_rle_colors(image, packed, result);
    }
    int bits = measure_stream(image, packed);
    bool done = bits == 8 && allocated == 16 && (stored <= 8 || !is_signed)
                    ? decompress_bytes(image, packed, result)
                    : bits == allocated && decompress(image, packed, result->bytes, result->size);
    result->values = g_variant_new_boolean(is_ybr(image.GetPhotometricInterpretation()));
    return done;
}

bool guard(bool (*read)(const SlJob *, SlDecoded *), const SlJob *job, SlDecoded *result)
{
    gdcm::Trace::WarningOff();
    gdcm::Trace::ErrorOff();
    try {
        return read(job, result);
    } catch (...) {
        return false;
    }
}

} // namespace

bool sl_decode_dicom_header(const SlJob *job, SlDecoded *result)
{
    return guard(read_header, job, result);
}

bool sl_decode_dicom_frame(const SlJob *job, SlDecoded *result)
{
    return guard(read_frame, job, result);
}
