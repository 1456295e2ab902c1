package io.verbsim.cli;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine;
import picocli.CommandLine.IParameterExceptionHandler;
import picocli.CommandLine.ParameterException;

/** Picocli quotes the arguments that it cannot place, which after a misspelt or misplaced flag include the token. */
record TokenCensor(IParameterExceptionHandler handler) implements IParameterExceptionHandler {
    private static final Pattern TOKEN_FLAG = Pattern.compile("(?is)-+to[a-z]*k[a-z]*(?:=(.+))?");

    static CommandLine guard(CommandLine line) {
        return line.setParameterExceptionHandler(new TokenCensor(line.getParameterExceptionHandler()));
    }

    @Override
    public int handleParseException(ParameterException error, String[] args) throws Exception {
        CommandLine command = error.getCommandLine();
        PrintWriter err = command.getErr();
        StringWriter said = new StringWriter();
        command.setErr(new PrintWriter(said));
        int status = handler.handleParseException(error, args);
        command.setErr(err);
        err.print(censored(said.toString(), args));
        err.flush();
        return status;
    }

    private static String censored(String complaint, String[] args) {
        String text = complaint;
        for (int i = 0; i < args.length; i++) {
            Matcher flag = TOKEN_FLAG.matcher(args[i]);
            if (flag.matches() && flag.group(1) != null) {
                text = text.replace("=" + flag.group(1) + "'", "=...'");
            } else if (flag.matches() && i + 1 < args.length) {
                text = text.replace("'" + args[i + 1] + "'", "'...'");
            }
        }
        return text;
    }
}
