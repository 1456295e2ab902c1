package io.verbsim.agent.ucma;

import com.google.protobuf.ByteString;
import io.netty.buffer.ByteBuf;

/** An rdma_ucm_conn_param, as a command has it. */
record ConnParam(
        int qpNumber,
        ByteString privateData,
        boolean usesSrq,
        int responderResources,
        int initiatorDepth,
        boolean flowControl,
        int retryCount,
        int rnrRetryCount,
        boolean valid) {
    private static final int QP_NUMBER_MASK = 0xff_ffff;

    static ConnParam read(ByteBuf in) {
        int qpNumber = in.readIntLE() & QP_NUMBER_MASK;
        ByteBuf data = in.skipBytes(Integer.BYTES).readSlice(Structs.MAX_PRIVATE_DATA);
        return new ConnParam(
                qpNumber,
                ByteString.copyFrom(data.nioBuffer(0, in.readUnsignedByte())),
                in.readBoolean(),
                in.readUnsignedByte(),
                in.readUnsignedByte(),
                in.readBoolean(),
                in.readUnsignedByte(),
                in.readUnsignedByte(),
                in.readBoolean());
    }
}
