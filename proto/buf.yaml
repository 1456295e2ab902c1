version: v2
modules:
  - path: src/main/proto
breaking:
  use:
    - FILE
  ignore:
    - src/main/proto/verbsim/internal
lint:
  use:
    - STANDARD
  except:
    # Enums keep the numbers of libibverbs, where zero has a meaning.
    - ENUM_ZERO_VALUE_SUFFIX
    - SERVICE_SUFFIX
  ignore_only:
    PACKAGE_VERSION_SUFFIX:
      - src/main/proto/verbsim/internal
