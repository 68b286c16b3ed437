package sqlerr

// CodecNotAvailable is raised when a write asks for a compression that the format lacks.
var CodecNotAvailable = &Class{"CODEC_NOT_AVAILABLE.WITH_AVAILABLE_CODECS_SUGGESTION", "56038", IllegalArgument}
